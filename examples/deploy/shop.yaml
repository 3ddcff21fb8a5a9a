apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    spec:
      initContainers:
        - name: migrate
          image: "shop:1.4.0"  # must match the web container
      containers:
        - name: web
          image: shop:1.4.0
        - name: proxy
          image: shop-proxy:2.1
---
apiVersion: v1
kind: Service
metadata:
  name: shop
