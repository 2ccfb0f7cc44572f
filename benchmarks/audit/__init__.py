"""The auditor's benchmark: synthetic episodes, carried out on the lab and labelled by its true state."""
