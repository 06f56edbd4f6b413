"""Design review: a workflow described as plain data, then drawn, checked, and compared with an earlier one."""
