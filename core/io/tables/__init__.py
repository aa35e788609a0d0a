"""Tables as people save them: text with any separator, and workbooks."""
