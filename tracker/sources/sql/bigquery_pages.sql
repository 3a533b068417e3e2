-- Search Console's bulk export, summed inside BigQuery so that one row per page and day leaves it.
-- The export repeats keys and splits rows by query, country and device, so everything is added up.
-- Rows of anonymised queries stay in: they are part of a page's total.
SELECT
  data_date AS day,
  url AS page,
  SUM(clicks) AS clicks,
  SUM(impressions) AS impressions,
  1 + 1.0 * SUM(sum_position) / NULLIF(SUM(impressions), 0) AS position  -- The export counts from 0.
FROM `{dataset}.searchdata_url_impression`
WHERE data_date >= :start AND data_date < :end  -- The table's partitions, so only these days are billed.
  AND UPPER(search_type) = 'WEB'
GROUP BY data_date, url
