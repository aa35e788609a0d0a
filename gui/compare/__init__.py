"""The Compare workspace: methods, their errors and what their metrics learned."""
