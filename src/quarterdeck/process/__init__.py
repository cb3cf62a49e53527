"""Starting, reading and stopping processes. What is specific to one system stays here."""
