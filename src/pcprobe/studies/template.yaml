# A pcprobe study. Edit it, then:
#   pcprobe estimate      which solver each condition gets, and how long it will take
#   pcprobe power         how many seeds each hypothesis needs, given --pilot, or --sd and --mean
#   pcprobe register      freeze the plan, before you see any result
#   pcprobe run           train, test and write reports/<name>/index.html
#   pcprobe audit
title: My study

# source: digits (needs no files), fashion-mnist, mnist, cifar10, cifar100, folder or npz.
# Add `train_images: 10000` to train on only the first so many.
data: {source: digits}
# Where the data set is, or is downloaded to. For `folder`, the folder of classes; for `npz`, the file.
data_dir: data

# A width per convolution block (one to five), and the hidden layer's. The paper has [32, 64] and 256.
network: {channels: [8, 16], hidden: 128}
# pad: reflect-pad by so many pixels and crop at random. flip: mirror half of the images.
training: {epochs: 5, batch_size: 32, learning_rate: 3.0e-3, weight_decay: 1.0e-4, pad: 2, flip: false}
# So many test images are evaluated, and the hypotheses use the first `registered_images` of them.
# The baseline is chosen on the rest.
evaluation: {images: 1200, registered_images: 1000}
# Further images to read each network on, which a hypothesis can name as its `test_set` (see docs/shift.md):
# test_sets: {blurred: {corruption: blur, severity: 3}}
seeds: [1, 2, 3, 4, 5]

conditions:
  stdpc-ce: &standard
    description: Standard PC, with only top-down errors, trained with cross-entropy on its output.   # for the page
    alpha_gen: 1              # the weight of the top-down errors
    alpha_disc: 0             # and of the bottom-up errors
    readout: cross_entropy    # the loss on the logits: cross_entropy, mse or none
    scaling: symmetric        # pixels in [-1, 1]; or standardised, by CIFAR-10's statistics
    train_steps: 13           # the settling schedule
    probe_steps: 13
    step_size: 0.05
    momentum: 0.5
    movement_clamp: label     # measure movement under the label, or softmax's prediction
    # These may need a slower solver (see docs/solvers.md):
    # reduction: sum          # sum each error over its units, in place of the mean
    # reconstruct_image: true # add d(image, G0(z1)) to the top-down errors
    # train_noise: 0.01       # the SD of Langevin noise at each settling step
    # probe_noise: 0.01
    # And these do not:
    # tie_image: true         # add d(z1, V1(image)) to the bottom-up errors
    # network: {channels: [16, 32, 64], hidden: 128}    # for this condition alone
  bpc:
    <<: *standard             # as above, except:
    description: Bidirectional PC, whose energy has bottom-up errors as well as top-down ones.
    alpha_gen: 1.0e-5
    alpha_disc: 1
    readout: none
    train_steps: 32
    probe_steps: 100

# A hypothesis takes a measure of a readout in each seed, and tests its mean. docs/hypotheses.md has more.
# measure: auroc2 (how well confidence tells right answers from errors), accuracy, aurc and others.
# against: the readout to subtract. best_baseline is the strongest of eight scores of the logits.
# predictions: own, for each readout on its own answers; or softmax, for both on the same.
# reference: a second condition, whose value is subtracted seed by seed.
# direction: greater, less, two-sided; or equivalent, with a `margin` such as 0.02, to claim a tie.
# Add `exploratory: true` for no verdict.
analysis:
  significance: 0.05
  normality: 0.05             # Wilcoxon replaces the t-test if Shapiro-Wilk's p is below this
  correction: holm            # for testing several hypotheses; or none
  order: [h1, h2]
  hypotheses:
    h1: {role: primary, condition: bpc, direction: greater,
         measure: auroc2, readout: probe, against: best_baseline, predictions: own}
    h2: {role: replication, condition: stdpc-ce, direction: less,
         measure: auroc2, readout: probe, against: best_baseline, predictions: own}

# cpu; auto, for CUDA if it is there; or cuda, to insist on it.
device: cpu
# `fast` is used only while it stays this close to `literal`.
solver: {name: fast, check_images: 4, gradient_tolerance: 5.0e-3, energy_tolerance: 1.0e-4, movement_tolerance: 1.0e-3}
