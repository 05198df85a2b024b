"""Importing this keeps rasterio from signing in to AWS. GDAL reads buckets through roadseg.storage."""

import rasterio.session

# Once the AWS key variables exist, even empty, rasterio has boto3 search for credentials before most
# calls into GDAL, also for local files. That search can end at a metadata server that never answers.
rasterio.session.boto3 = None
