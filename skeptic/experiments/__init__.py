"""Experiments plan, make calls and observe. They read no English."""
