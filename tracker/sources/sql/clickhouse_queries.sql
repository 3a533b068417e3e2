-- A copy of Search Console's bulk export, summed inside ClickHouse to one row per day, page and query.
-- For a large site, the tracker selects from this only the pages that its tests need.
SELECT
  export.data_date AS day,
  export.url AS page,
  export.query AS query,  -- Anonymised queries have no text.
  sum(export.clicks) AS clicks,
  sum(export.impressions) AS impressions,
  1 + sum(export.sum_position) / nullIf(sum(export.impressions), 0) AS position  -- The export counts from 0.
FROM `{dataset}`.searchdata_url_impression AS export
WHERE export.data_date >= :start AND export.data_date < :end AND upper(export.search_type) = 'WEB'
GROUP BY export.data_date, export.url, export.query
