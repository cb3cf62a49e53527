"""What the hub and its clients agree on about the content of attachments."""

MAX_FILE_BYTES = 100 << 20
TOO_LARGE = f"An attachment can be {MAX_FILE_BYTES >> 20} MiB at most."
OPAQUE = "application/octet-stream"
FILES_PATH = "/api/files"
