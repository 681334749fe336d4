"""What each expression may be, and who calls whom. `fixed_point` ties the parts together."""
