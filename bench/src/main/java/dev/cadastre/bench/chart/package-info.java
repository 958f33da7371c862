/** Plots of the results. */
@NullMarked
package dev.cadastre.bench.chart;

import org.jspecify.annotations.NullMarked;
