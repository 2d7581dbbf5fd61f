/** Flash sales that never oversell. */
@NullMarked
package dev.cinnabar.toolkit.sale;

import org.jspecify.annotations.NullMarked;
