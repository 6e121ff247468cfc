# The importances that people read today, on noise of 2 to 32 levels: SHAP, LightGBM, XGBoost and
# target encoding beside Gini and its remedies. It needs: pip install lightgbm xgboost-cpu shap
name: libraries
design: levels
seeds: 20
encodings: [integer, factor, target, target_crossfit]
importances:
  [gini, sklearn_shap, lightgbm_gain, lightgbm_shap, xgboost_gain, xgboost_shap, permutation, ufi, score]
methods:
  sklearn_shap: {explained_rows: 50, seconds_per_fit: 1} # Explaining all 1000 rows is slow.
