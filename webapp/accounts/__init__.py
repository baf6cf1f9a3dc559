"""Who someone is: passwords, invitations and tokens. What they may do is in `annotation.selectors.access`."""
