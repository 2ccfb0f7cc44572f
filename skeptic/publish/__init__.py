"""What a run leaves for people, agents and CI."""
