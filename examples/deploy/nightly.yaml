# Sends the day's receipts.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: receipts
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - {name: receipts, image: 'shop:1.3.2'}
