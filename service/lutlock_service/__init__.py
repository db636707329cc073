"""The HSM itself, with no HTTP: keys, operations, backends, access, seal, audit and store."""
