/** The live panel and its experiments. Half of this code is wrong on purpose, so copy from the shop instead. */
@NullMarked
package dev.cinnabar.shop.lab;

import org.jspecify.annotations.NullMarked;
