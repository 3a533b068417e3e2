"""What is known about a change before it is made, and the record of what was then decided."""
