"""The certificate checker. It shares no code with the engines, searches for no proof, and trusts no certificate."""
