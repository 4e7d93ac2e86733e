"""Files with provenance: formats, receipts, the ledger and what is stale. No torch."""
