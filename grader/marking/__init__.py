"""Turn what children observed into verdicts: judge each try, carry marks forward, doubt, and point at faults."""
