"""AWS KMS's API at `POST /`, translated onto the same pipeline as the native one."""
