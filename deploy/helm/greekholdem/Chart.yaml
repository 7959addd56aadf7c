apiVersion: v2
name: greekholdem
description: The backend of an online card room for Greek Hold'em
type: application
version: 0.2.0
appVersion: 0.2.0
# For the sleep action of preStop.
kubeVersion: ">=1.30.0-0"
