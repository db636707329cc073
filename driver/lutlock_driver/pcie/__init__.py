"""The transport to a device on PCIe: one mailbox, behind any of three windows."""
