"""The local stack: finds or installs the servers, and supervises the processes."""
