"""Cameras, pins, the gate process and the serial port."""
