"""What a student calls from a notebook. The package above passes these on."""
