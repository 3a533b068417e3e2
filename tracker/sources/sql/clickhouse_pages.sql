-- A copy of Search Console's bulk export, summed inside ClickHouse so that one row per page and day leaves it.
-- Rows of anonymised queries stay in, as part of a page's total.
-- Columns are named with their table, or ClickHouse would take `impressions` for the sum of that name.
SELECT
  export.data_date AS day,
  export.url AS page,
  sum(export.clicks) AS clicks,
  sum(export.impressions) AS impressions,
  1 + sum(export.sum_position) / nullIf(sum(export.impressions), 0) AS position  -- The export counts from 0.
FROM `{dataset}`.searchdata_url_impression AS export
WHERE export.data_date >= :start AND export.data_date < :end AND upper(export.search_type) = 'WEB'
GROUP BY export.data_date, export.url
