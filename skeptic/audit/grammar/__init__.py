"""A closed grammar of requests and reports. It must account for the words, or it says nothing."""
