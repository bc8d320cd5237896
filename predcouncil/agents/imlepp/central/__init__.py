"""The central hub, which combines vision, language and valence, and its episodic and semantic memory."""
