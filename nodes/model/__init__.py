"""Model phases, and all chat-model I/O. LangChain is imported only once a model is in use."""
