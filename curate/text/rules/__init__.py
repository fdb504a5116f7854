"""The rules that say whether a hit refers to its group. The first that holds decides."""
