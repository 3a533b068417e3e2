-- Search Console's bulk export, summed inside BigQuery so that one row per day, page and query leaves it.
-- For a large site, the tracker selects from this only the pages that its tests need.
SELECT
  data_date AS day,
  url AS page,
  IFNULL(query, '') AS query,  -- Anonymised queries have no text.
  SUM(clicks) AS clicks,
  SUM(impressions) AS impressions,
  1 + 1.0 * SUM(sum_position) / NULLIF(SUM(impressions), 0) AS position  -- The export counts from 0.
FROM `{dataset}.searchdata_url_impression`
WHERE data_date >= :start AND data_date < :end  -- The table's partitions, so only these days are billed.
  AND UPPER(search_type) = 'WEB'
GROUP BY 1, 2, 3
