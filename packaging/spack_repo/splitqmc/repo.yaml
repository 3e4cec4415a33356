repo:
  namespace: splitqmc
  api: v2.0
