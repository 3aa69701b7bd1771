"""The sizes past which input is refused."""

MIB = 1024 * 1024

EVENT_BYTES = 16 * MIB
DOCUMENT_BYTES = 8 * MIB
REPORT_BYTES = 256 * MIB
NESTING = 64
ID_LENGTH = 255
