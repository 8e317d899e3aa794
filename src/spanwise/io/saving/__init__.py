"""Put output on the disk by one rule: nothing complete is replaced by something that is not."""
