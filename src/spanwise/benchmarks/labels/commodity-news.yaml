# Its files carry no schema, so a type allows the roles that it has anywhere in them.
type:
  Cause-movement-down-loss:
    allows: [
      Attribute, Difference, Duration, Final_value, Forecast, Forecaster, Initial_reference_point,
      Initial_value, Item, Reference_point_time, Supplier_Consumer, Type
    ]
  Cause-movement-up-gain:
    allows: [
      Attribute, Difference, Final_value, Forecast, Forecaster, Initial_value, Item,
      Reference_point_time, Supplier_Consumer
    ]
  Civil-unrest:
    allows: [Place, Reference_point_time]
  Crisis:
    allows: [Item, Place, Reference_point_time]
  Embargo:
    allows: [Attribute, Imposee, Imposer, Item]
  Geopolitical-tension:
    allows: [Impacted_countries]
  Grow-strong:
    allows: [
      Attribute, Duration, Final_value, Initial_reference_point, Item, Reference_point_time,
      Supplier_Consumer, Type
    ]
  Movement-down-loss:
    allows: [
      Attribute, Contract_date, Difference, Duration, Final_value, Forecast, Forecaster,
      Initial_reference_point, Initial_value, Item, Reference_point_time, Supplier_Consumer, Type
    ]
  Movement-flat:
    allows: [
      Attribute, Difference, Final_value, Forecast, Initial_reference_point, Item,
      Reference_point_time, Supplier_Consumer, Type
    ]
  Movement-up-gain:
    allows: [
      Attribute, Contract_date, Difference, Final_value, Forecast, Initial_reference_point,
      Initial_value, Item, Reference_point_time, Supplier_Consumer, Type
    ]
  Negative_sentiment:
    allows: [Attribute, Item]
  Oversupply:
    allows: [Attribute, Forecast, Item, Place, Reference_point_time]
  Position-high:
    allows: [
      Attribute, Difference, Duration, Final_value, Initial_reference_point, Item,
      Reference_point_time, Supplier_Consumer
    ]
  Position-low:
    allows: [
      Attribute, Difference, Duration, Final_value, Initial_reference_point, Item,
      Reference_point_time, Supplier_Consumer
    ]
  Prohibiting:
    allows: [Activity, Attribute, Imposee, Imposer, Item]
  Shortage:
    allows: [Attribute, Item, Place, Reference_point_time]
  Situation_deteriorate:
    allows: [Situation]
  Slow-weak:
    allows: [Attribute, Item, Supplier_Consumer, Type]
  trade-financial-tension:
    allows: [Item, Participating_countries, Reference_point_time]
role: [
  Activity, Attribute, Contract_date, Difference, Duration, Final_value, Forecast, Forecaster,
  Impacted_countries, Imposee, Imposer, Initial_reference_point, Initial_value, Item,
  Participating_countries, Place, Reference_point_time, Situation, Supplier_Consumer, Type
]
