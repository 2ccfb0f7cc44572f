"""The resource model: what creates, lists, reads, updates and deletes each sort of row."""
