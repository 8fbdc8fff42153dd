"""The codes and text of the hints about a wrong formula. Each is a fact about the code."""

from autograder.diagnostics.diagnostic import Code


class Hint(Code):
    # Any method.
    UNKNOWN = "The result is wrong, in a way that these checks cannot name."
    WRONG_RESULT = "The result is wrong."
    FIXED_CASES_ONLY = "The result is right on the fixed cases, but wrong on new random ones."
    MISSING_PARENTHESES = "Are parentheses missing? A / is done before the + and - around it."
    FLOOR_DIVISION = "The code divides with //, which rounds down. Use /."
    DISCARDED_VALUE = "A line's value is discarded. To continue a line, put it all in parentheses."
    INVERTED_INTEGERS = "M holds integers, so ~M gives -1 and -2, not 1 and 0."
    MASK_AS_INDEX = "M holds integers, so indexing with it picks rows 0 and 1. Multiply by it."
    REFIT = "The code refits the parameters to these images. Use the model's own, in self.params."
    RETURN_IN_LOOP = "The code returns on the first iteration of a loop."
    OVERWRITTEN = "A loop keeps only its last iteration: it sets a value that it should add to."
    NOT_RESET = "A total carries over from one iteration to the next. Reset it inside the loop."
    SHORT_RANGE = "A loop skips an index. range(n) runs from 0 to n - 1 already."
    BINARISED = "The code also turns X into zeros and ones. X may hold any value in [0, 1]."
    NONDETERMINISTIC = "The result is different on each call. Nothing here is random."
    INPUT_IGNORED = "The result does not depend on {name}, and it should."
    INPUT_USED = "The result depends on {name}, and it should not."
    HIDDEN_PIXELS = "the hidden pixels of X"
    IMAGE_SKIPPED = "Row {index} of R, which has {N} rows, has no effect. Check the range or slice."
    IMAGES_MIXED = (
        "One image's result depends on the other images. Check the axis of each max, mean or sum "
        "(axis 0 is the images), and any indexing."
    )

    # The M-step, as a fraction.
    NUMERATOR = "numerator"
    DENOMINATOR = "denominator"
    FORMULA = "Read back from its results, your code computes\n    {entry} = {formula}"
    LEGEND = "    {symbol}"
    PI_NOT_NORMALISED = "pi does not sum to 1."
    EUCLIDEAN_NORM = "pi is divided by its Euclidean norm: its squares sum to 1, not its entries."
    THETA_SUMS_OVER_PIXELS = "theta sums to 1 over the pixels. Each pixel is a coin of its own."
    THETA_SUMS_OVER_COMPONENTS = (
        "theta sums to 1 over the components. Each pixel is a coin of its own."
    )
    THETA_SUMS_OVER_ARRAY = "theta sums to 1 over the whole array. Each pixel is a coin of its own."
    TRANSFORMED_FRACTION = (
        "The result is the {function} of a fraction. Return the probabilities themselves."
    )
    SOFTMAX_OF_COUNTS = "The code takes a softmax of the counts. They are counts already, not logs."
    NO_DENOMINATOR = "Nothing is divided: the denominator is missing."
    FRACTION_INVERTED = "The numerator and the denominator are swapped."
    COUNTS_HIDDEN = "The {side} counts the hidden pixels. M is 1 where a pixel is observed."
    RETURNS_OLD_VALUE = "The result is the model's current {name}, unchanged. Return the new one."
    POSTERIOR_MEAN = (
        "The -1 of the prior's exponents is missing. That gives the posterior's mean, not its "
        "maximum."
    )
    MISSING_MINUS_ONE = "The {side} lacks the -1 of the prior's exponents."
    PRIOR_IGNORED = "The prior is ignored (or it cancels): this is maximum likelihood."
    PRIOR_HARD_CODED = "Numbers are hard-coded where the prior's parameters belong. Use self.prior."
    PRIOR_SWAPPED = "a_pixels and b_pixels are swapped: the numerator has b_pixels."
    SIZES_SWAPPED = "N and K are swapped. R has a row for each image."
    PRIOR_MISSING = "The prior is missing from the {side}."
    COUNTS_OFF_PIXELS = "The {side} counts only the pixels that are off, as n - on."
    PRIOR_TIMES_DATA = (
        "In the {side} the prior is multiplied by the data, or is inside the sum over the images, "
        "as in `{term}`. It is added once, outside that sum."
    )
    MEAN_FOR_SUM = (
        "The {side} weighs the prior N times too heavily: it takes a mean of R where it needs a "
        "sum, or adds the prior once for each image."
    )
    WRONG_SYMBOL = "The {side} has {actual} where it needs {expected}."
    NUMBER_FOR_SYMBOL = "The {side} has the number {actual:g} where it needs {expected}."
    MISSING_SYMBOL = "The {side} leaves out {expected}."
    EXTRA_FACTOR = (
        "In the {side}, `{terms}` should not have the factor {factor}. Check the parentheses."
    )
    MISSING_FACTOR = (
        "In the {side}, `{terms}` is not multiplied by {factor}. Check the parentheses."
    )
    EXTRA_TERMS = "In the {side}, `{terms}` does not belong."
    MISSING_TERM = "The {side} lacks a term in {term}."
    FURTHER_ERROR = "The {side} has another error too."
    WRONG_SIGN = "In the {side}, `{term}` has the wrong sign."
    WRONG_MULTIPLE = "In the {side}, `{term}` has the wrong multiple."
    WRONG_CONSTANT = "The {side}'s constant, {constant:+g}, is wrong. Count the prior's -1s."

    # The posterior, as a sum of terms in its log joint.
    ON = "on"
    OFF = "off"
    NOTHING = "nothing"
    RETURNS_LOG_JOINT = (
        "The code returns the log joint itself. Delete that `return`, and leave the value in "
        "`log_joint`: the given last line turns it into R."
    )
    ARGMAX_POSTERIOR = "Only the most probable component is kept. R holds a probability for each."
    UNIFORM_POSTERIOR = "Every component gets the same posterior, whatever the image and pi are."
    COLUMNS_NORMALISED = "R is normalised along the wrong axis: the columns sum to 1, not the rows."
    ARRAY_NORMALISED = "R is normalised over the whole array. Each row must sum to 1."
    ROWS_NOT_NORMALISED = "The rows of R do not sum to 1: it is not normalised, row by row."
    NORMALISED_TWICE = (
        "R is normalised twice. Leave log_joint in logs: the given last line does the rest."
    )
    NORMALISED_WITHOUT_EXP = "R is normalised by dividing, with no exp, so it is not a posterior."
    RETURNS_LOGS = (
        "The result holds logs, not probabilities: the exp or the normalising is missing."
    )
    FIRST_MASK_ONLY = "The first image's mask is used for all of them."
    TIMES_LOG_PI = "The pixels' terms are multiplied by log pi. Logs are added."
    TIMES_PI = "The pixels' terms are multiplied by pi. In logs, log pi is added."
    MEAN_OVER_PIXELS = "The pixels' terms are divided by the number of pixels: a mean, not a sum."
    MEAN_OVER_OBSERVED = "The pixels' terms are divided by the number observed: a mean, not a sum."
    TIMES_OBSERVED_COUNT = (
        "The pixels' terms are multiplied by the number observed. The mask belongs inside the sum."
    )
    TIMES_OBSERVED_FRACTION = (
        "The pixels' terms are multiplied by the fraction observed. The mask belongs inside the "
        "sum."
    )
    PI_PER_PIXEL = "log pi is added once for each pixel, not once."
    LOG_ONE_MINUS_PI = "The code uses log(1 - pi), which does not belong in a mixture."
    PRIOR_IN_E_STEP = "The Dirichlet or Beta prior is added. They belong to the M-step."
    LOG_OF_SUM = "The code takes the log of a sum over pixels. A product becomes a sum of logs."
    EXTRA_EXP = "There is an exp too many: log_joint must stay in logs."
    LOGS_NORMALISED = "Logs are divided by their sum. Only probabilities are normalised like that."
    SUMS_MULTIPLIED = "The two sums over pixels are multiplied. Logs are added."
    LOG_JOINT_NEGATED = "The whole log joint has the wrong sign."
    LOG_BASE = "The logs are to the wrong base. Use natural logs, np.log."
    PI_MISSING = "pi is left out."
    PI_WITHOUT_LOG = "pi is added without taking its log."
    PI_TERM = "The term for pi is {terms}: its sign or multiple is wrong."
    PIXELS_IGNORED = "No pixel has any effect: it is as if every one were hidden."
    MASK_REVERSED = "The mask is reversed: only hidden pixels count. M is 1 where observed."
    MASK_IGNORED = "The mask is ignored: hidden pixels count as if they were observed."
    HIDDEN_AS_ZEROS = (
        "Hidden pixels are treated as observed zeros: each adds {terms}. The term for off pixels "
        "needs the mask too, outside the 1 - X."
    )
    HIDDEN_FILLED = (
        "Hidden pixels are filled in with {value:g}, and then count as evidence. They must be "
        "summed out, so that they add nothing."
    )
    MASK_ON_ONE_TERM = (
        "The mask is on only one of the two terms: a hidden pixel that is {state} adds {terms}."
    )
    HIDDEN_TERMS = (
        "No hidden pixel should count. Here one adds {on} if it is on, and {off} if it is off. "
        "Check how M enters each term, and the parentheses."
    )
    ON_OFF_SWAPPED = "On and off are swapped: log(theta) goes with the pixels that are on."
    THETA_WITHOUT_LOG = "theta is used without taking its log."
    PIXEL_TERM_MISSING = "An observed pixel that is {state} adds nothing: its term is missing."
    PIXEL_TERM_SIGN = "An observed pixel that is {state} adds {terms}: the sign is wrong."
    PIXEL_TERM_EXTRA = (
        "An observed pixel that is {state} adds {terms}: it also gets the other kind of pixel's "
        "term."
    )
    PIXEL_TERM_WRONG = (
        "An observed pixel that is {state} adds {terms}, which is not the log of its probability."
    )

    # The predictive means, as a weighted average.
    OWN_POSTERIOR = "In the R that weights the components: {hint}"
    WEIGHTS_NOT_NORMALISED = (
        "The components' weights do not sum to 1: R is not normalised, or the means are rescaled."
    )
    HIDDEN_MEANS_ZERO = "Every hidden pixel gets 0. M is 1 where a pixel is observed, not hidden."
    MEANS_ROUNDED = "The result is only ever 0 or 1, as if rounded or drawn. A mean lies between."
    USES_HIDDEN_X = (
        "The result uses X at the hidden pixels, which are unknown. M is 1 where observed."
    )
    TIMES_X = "The result is multiplied by X, which is unknown at the hidden pixels."
    PI_COUNTED_TWICE = "pi is counted twice: the posterior holds it already."
    WEIGHTED_BY_PI = "The image is ignored: the components are weighted by pi, not by R."
    UNWEIGHTED = "The image is ignored: all components count the same."
    ARGMAX_MEANS = (
        "Only the most probable component is used. Every component counts, by its posterior."
    )
    MEAN_OVER_COMPONENTS = (
        "The result is divided by K: a mean over the components, where a sum is needed. The "
        "posterior's weights sum to 1 already."
    )
    MEANS_DIVIDED = (
        "The posterior's weights sum to 1 already, but the result is divided by {divisor}."
    )
    SUM_OVER_PIXELS = "its sum over the pixels"
    SUM_OVER_IMAGES = "its sum over the images"
    OBSERVED_COUNT = "the number of observed pixels"
    HIDDEN_COUNT = "the number of hidden pixels"
    R_NORMALISED_OVER_IMAGES = "R is normalised again, over the images."
    R_NORMALISED_AS_LOGS = "R is normalised again, as if it held logs."
    AVERAGES_LOGS = "The code averages {logs}. A mean is taken of the probabilities."
    GEOMETRIC_MEAN = "The code averages log(theta), and only then takes the exp."
    MEANS_TRANSFORMED = "The result is the {function} of the mean. Return the mean itself."
    R_TRANSFORMED = "The code takes the {function} of R. The weights are R itself."
    MEANS_OF_OFF = "The result is the probability that a pixel is off, not on."
    MEANS_SCALED = "The result is {scale:g} times the mean, plus {offset:g}."


class Symbol(Code):
    """A symbol in the fraction that an M-step computes. A member's name is the symbol."""

    on = "on (the count of on pixels, weighted by R)"
    n = "n (the component's own weight, its column of R summed)"
    N = "N (the number of images)"
    K = "K (the number of components)"
    D = "D (the number of pixels)"
    mean_R = "mean_R (a mean of R over the images)"
    sum_X = "sum_X (a sum of X that is not weighted by R)"
    total_on = "total_on (the weighted count of on pixels, summed over all pixels)"
    all_X = "all_X (the sum of the whole of X)"
    hard_n = "hard_n (a count that gives each image to its best component only)"
    hard_on = "hard_on (a count of on pixels that gives each image to its best component only)"
    mean_on = "mean_on (the weighted count of on pixels, divided by N)"
    old_pi = "old_pi (the model's current pi)"
    old_theta = "old_theta (the model's current theta)"
    sum_M = "sum_M (a sum of M that is not weighted by R)"
    observed_on = "observed_on (the count of observed on pixels, weighted by R)"
    observed_n = "observed_n (R summed over the images in which the pixel is observed)"
