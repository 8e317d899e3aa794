"""The page on which a curator accepts, rejects and corrects facts."""
