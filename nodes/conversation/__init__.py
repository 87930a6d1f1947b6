"""One turn of a conversation, a file a node. Read them in order: route, care, self, speak, hand_off.

WORLD has no file here, because it is the agent graph of `nodes/agent/`.
"""
