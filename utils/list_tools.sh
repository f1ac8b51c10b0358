#!/usr/bin/env bash
# List Timbre's tools by job. TOOL --help explains each one.
#
# Usage: timbre
#  e.g.: timbre | grep -i speaker
self=$(realpath "$0")
source "${self%/*}/common.sh"
source "${self%/*}/path.sh"

case ${1-} in
  '') ;;
  -h | --help) header_of "$self" && exit ;;
  --version) exec copy-feats --version ;;
  -*) wrong_usage "unknown option \"$1\"" ;;
  *) wrong_usage "each tool is a command of its own. Run it without \"timbre\" in front" ;;
esac

cat <<END
Verify and identify speakers
  verify-speaker        say whether two recordings are of one speaker
  enroll-speakers       add speakers to a gallery
  identify-speaker      name the speaker of a recording, from a gallery
  cluster-speakers      group files by speaker
  nnet-deploy           give a model a threshold, so that it can decide
  evaluate-decisions    measure its errors on your data and on degraded copies

Find who spoke when
  diarize               write the turns of each speaker
  attach-speakers       put the speakers on a transcript
  compute-der           measure the diarization error rate
  detect-speech         find the speech, as the first step of diarize
  make-windows          cut the speech into windows
  cluster-windows       group the windows' embeddings into turns
  make-conversations    build test conversations from a speaker corpus

Extract embeddings
  nnet-extract-xvector  compute embeddings from audio or features
  nnet-stream-xvector   compute embeddings of live audio
  nnet-compute          compute a network's output for each frame

Run recipes
  copy-recipe           copy a recipe into a directory of your own
  make-stand-in-corpus  write synthetic voices, for checking a pipeline
  run-step              run a command unless its work is up to date
  recipe-settings       read a recipe's options and config, for its run.sh
  copy-lists            copy a recipe's lists, and keep the edits made to them

Prepare data
  make-data-dir         make a data directory from folders or a CSV file
  validate-data-dir     check a data directory
  fix-data-dir          sort its lists, and drop what they do not share
  get-utt2dur           write the duration of each utterance
  subset-data-dir       take some of its speakers or utterances
  filter-data-dir       drop short utterances and small speakers
  split-data-dir        split it into parts for parallel jobs
  combine-data-dirs     join several data directories
  split-training-data   hold out data for validation and calibration
  make-trials           draw pairs of utterances for a test
  nnet-get-egs          pack audio or features into shards
  find-label-errors     list likely wrong labels and duplicate speakers

Work with audio and features
  decode-audio          turn any audio into 16-bit WAV
  compute-features      compute filter banks, MFCCs or spectrograms
  compute-vad           mark the voiced frames, by their energy
  select-voiced-frames  keep only those frames
  apply-cmvn-sliding    normalise features over a sliding window
  augment-wav           add noise or a room, or change speed, volume or band
  augment-feats         mask features with SpecAugment
  copy-feats            copy or convert a table of matrices
  copy-vector           copy or convert a table of vectors
  feat-to-len           print the number of frames of each utterance
  feat-to-dim           print the dimension of features

Train networks
  write-nnet-config     write the config of an architecture
  nnet-init             make a model with fresh or transferred weights
  nnet-train            train it
  nnet-average          average the models of one run
  nnet-info             describe a model

Import, export and speed up models
  nnet-import           convert another toolkit's model
  nnet-export-onnx      write a model as ONNX
  fetch-file            download a file from a hub or a URL into the cache
  nnet-quantize         make a model that also runs in int8
  nnet-prune            remove channels from a network
  nnet-search           search for a network within a budget
  nnet-export-path      take one network out of a supernet
  nnet-time             measure a network's latency

Score trials
  score-cosine          score by cosine, optionally with S-norm
  score-plda            score by PLDA, optionally with S-norm
  score-deployed        score as a deploy.mdl decides
  compute-metrics       compute EER, minDCF, thresholds and their intervals
  compute-eer           compute the EER, as Kaldi's tool does
  write-report          write an HTML page of error rates and plots
  mean-vector           compute the mean of all vectors
  average-vectors       compute the mean of each speaker's vectors
  transform-vectors     centre, project and scale vectors
  train-lda             estimate an LDA transform
  train-whitening       estimate a whitening transform
  train-coral           estimate a CORAL transform from one domain to another
  train-plda            estimate a PLDA model
  adapt-plda            adapt it to another domain
  copy-plda             copy, smooth or interpolate PLDA models
  train-calibration     learn to turn scores into log-likelihood ratios, or to fuse them
  apply-calibration     apply what was learnt

Name languages and other classes
  identify-language     name the language of a recording
  train-classifier      train a classifier on embeddings
  classify-vectors      apply it
  compute-cavg          compute the average cost of language detection

TOOL --help explains a tool. The manual starts at $TIMBRE_ROOT/README.md
END
