"""Write a first task and configuration, for a person to edit."""
