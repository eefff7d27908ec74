"""Operations on pixels: align, resample, discretise, tile, filter."""
