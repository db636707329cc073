"""One module a resource, each with its bodies, replies and handlers."""
