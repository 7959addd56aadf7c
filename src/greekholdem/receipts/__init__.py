"""The proof of a hand: its public record, the receipt, and the checks on both. No I/O."""
