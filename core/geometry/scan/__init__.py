"""From a scan to its back-valley curve: orientation, landmarks, the valley and yaw."""
