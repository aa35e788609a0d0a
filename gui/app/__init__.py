"""The window and what its workspaces share: state, jobs, documents and the theme."""
