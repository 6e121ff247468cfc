# The null case of Adler and Painsky (2022): boosting's SHAP values rise with a factor's levels,
# though nothing matters. It needs: pip install lightgbm
name: adler2022
design: adler2022
seeds: 50
encodings: [factor]
importances: [lightgbm_shap, lightgbm_gain, score]
methods:
  lightgbm_shap: {max_depth: 3}
  lightgbm_gain: {max_depth: 3}
