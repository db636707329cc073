"""How a Python name is spelt in the generated SystemVerilog."""


def camel(name: str) -> str:
    return name.title().replace("_", "")
