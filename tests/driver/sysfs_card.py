"""A folder laid out as Linux lays out a PCI device, with a plain file for the BAR."""

from lutlock_driver.pcie import registers

BDF = "0000:03:00.0"


def lay_out(devices, window=b"", *, subsystem=registers.SUBSYSTEM_ID):
    folder = devices / BDF
    folder.mkdir()
    for name, value in (("vendor", 0x10EE), ("device", 0x7021), ("subsystem_device", subsystem)):
        (folder / name).write_text(f"{value:#06x}\n")
    (folder / "resource0").write_bytes(window.ljust(registers.WINDOW_SIZE, b"\0"))
    return folder
